"""Where the command starts."""

import sys


def main() -> None:
    try:  # The imports take long enough for a Ctrl-C to land in them.
        from pca_image import cli

        cli.main(prog_name="pca-image")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
