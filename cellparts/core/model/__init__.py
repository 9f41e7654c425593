"""The types that carry everything, the cell-type tree, and the errors."""

from .errors import CellpartsError, ChoiceError, InputError, LimitError, OverlapError
from .method import Array, Fit, Method, Option, Problem
from .panel import Panel, Provenance, Stage
from .panel_tables import PanelTables
from .progress import Progress, portion, silent
from .protocol import PanelRecipe, Protocol
from .result import Result
from .samples import Cells, Modality, Reference, Samples
