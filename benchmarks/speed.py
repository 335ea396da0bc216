"""Time skcldp beside its peers, in one run, and check that their results agree.

    python benchmarks/speed.py [PART ...] [--outex FOLDER] [--wang FOLDER] [--ct FOLDER]

It needs the `bench` extra, a C compiler for the floors, and an otherwise idle machine. The
`bench-network` extra adds DINOv2. Set SKCLDP_ISA=avx2 to time the AVX2 kernels.
"""

import argparse
from importlib import import_module

from timing import isolated, print_machine

PARTS = ("goals", "floors", "wide", "features", "volumes", "index")


def run_part(part, options):
    import_module(part).run(options)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--outex", metavar="FOLDER", help="Outex_TC_00010, for the rows that use it"
    )
    parser.add_argument("--wang", metavar="FOLDER", help="the Wang images, for the index")
    parser.add_argument("--ct", metavar="FOLDER", help="the IBSI CT phantom, as phantom.nii.gz")
    parser.add_argument("--images", type=int, default=100_000, help="size of the large index")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print_machine()
    for part in options.parts or PARTS:
        isolated(run_part, part, options)  # so that no part's memory or times depend on another


if __name__ == "__main__":
    main()
