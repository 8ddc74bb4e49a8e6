"""Moved to `common.tables`."""

from ..common.tables import open_table as open_table
from ..common.tables import position as position
