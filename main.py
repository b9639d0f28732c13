"""Launches Desktop MT from a checkout, and is the packaged app's entry point."""

from desktop_mt.app import main

if __name__ == "__main__":
    raise SystemExit(main())
