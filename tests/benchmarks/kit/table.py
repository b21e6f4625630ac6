"""The two networks that benchmarks run on, and their tables."""

from threadwire_sandbox.options import MODELLED_NETWORK, Delays

NETWORKS = {"no added delay": Delays(), "modelled network": MODELLED_NETWORK}


def verdict(holds):
    return "hit" if holds else "MISS"


def print_table(header, rows):
    """The first column is aligned left, and the others right."""
    lines = [[str(cell) for cell in line] + [""] * (len(header) - len(line)) for line in (header, *rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    print()
    for label, *cells in lines:
        print("   ".join([label.ljust(first), *map(str.rjust, cells, others, strict=False)]).rstrip(), flush=True)
