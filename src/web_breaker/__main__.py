"""`python -m web_breaker`, the same as the `web-breaker` command."""

import sys

from web_breaker.cli import main

if __name__ == "__main__":
    sys.exit(main())
