"""The same command as `jaxbias compile`: python tools/export_tables.py LIST --tokenizer FILE -o TABLES.npz"""

import sys

from jaxbias.cli import main

if __name__ == "__main__":
    sys.exit(main(["compile", *sys.argv[1:]]))
