from .results import Result as Result
from .runner import bench as bench
from .site import report as report
