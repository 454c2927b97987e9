"""Each published figure beside ours: python validation/published.py

"agrees" means that ours rounds to the printed figure. The docs explain the others.
"""

from sources import kolnogorov, schlag
from tabulate import tabulate


def main() -> None:
    for source in (kolnogorov, schlag):
        headers = (source.TITLE, "printed", "computed", "")
        print(tabulate(list(source.rows()), headers, "github", disable_numparse=True) + "\n")


if __name__ == "__main__":
    main()
