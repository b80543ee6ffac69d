"""The data model: any network as one tensor, with its nodes and its unobserved pairs.

Labels become positions on the way in, and labels again on the way out.
"""
