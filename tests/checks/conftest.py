def pytest_addoption(parser):
    parser.addoption(
        "--all-checks", action="store_true", help="run every common check on every kind of network"
    )
