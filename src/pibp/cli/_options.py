"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(help="A matrix with samples in rows: CSV, TSV, .gz, .xlsx or .npy.")]
Transpose = Annotated[
    bool | None, Option("--transpose/--no-transpose", help="The samples are the columns.", show_default=False)
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row is names.  [default: detected]")
]
Labels = Annotated[
    bool | None,
    Option("--labels/--no-labels", help="Whether the first column is labels.  [default: detected]"),
]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark.  [default: detected]")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook that has several.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave out this column of the file.")]

Centre = Annotated[bool, Option("--centre", "--center", help="Subtract each column's mean.")]
Standardise = Annotated[
    bool, Option("--standardise", "--standardize", help="Give each column mean 0 and deviation 1.")
]
Top = Annotated[int | None, Option(metavar="N", min=1, help="Keep the N columns of largest MAD.")]

TreeIndex = Annotated[int | None, Option(metavar="I", min=0, help="Which of a file's trees, from 0.")]
Chains = Annotated[int, Option(metavar="N", min=1, help="Markov chains.")]
Draws = Annotated[int, Option(metavar="N", min=1, help="Sweeps kept from each chain.")]
Warmup = Annotated[int | None, Option(metavar="N", min=0, help="Sweeps before those.  [default: automatic]")]
Seed = Annotated[int, Option(metavar="S", min=0, help="The seed that all others come from.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Chains run at once.  [default: all cores]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing result.")]
