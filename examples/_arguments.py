"""Lets every lesson take a real network: ``python examples/LESSON.py [--directed] FILE ...``."""

import argparse

import nx_multilayer_recon as nxm


def given_network() -> nxm.MultilayerGraph | None:
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="*", help="a real network to use, in any format")
    parser.add_argument("--directed", action=argparse.BooleanOptionalAction)
    arguments = parser.parse_args()
    options = {} if arguments.directed is None else {"directed": arguments.directed}
    return nxm.read_network(arguments.files, **options) if arguments.files else None
