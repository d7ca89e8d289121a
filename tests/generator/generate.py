#!/usr/bin/env python3
"""Prints the random program of a seed, as the tests build it."""

import argparse

from leaks import plant

from programs import compiler_flags, generate, host_inputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--leak", action="store_true", help="plant the seed's leak in it")
    options = parser.parse_args()
    program = generate(options.seed)
    print(plant(program, options.seed).source if options.leak else program.source())
    flags = " ".join(compiler_flags(options.seed))
    print(f"// Built with {flags}, and run on each of these:")
    for text in host_inputs(options.seed):
        print(f'// "{text}"')


if __name__ == "__main__":
    main()
