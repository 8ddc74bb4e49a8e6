from .archive import Archive as Archive
from .captions import analyze as analyze
from .exporting import export as export
from .images import open_photo as open_photo
from .importing import import_path as import_path
from .releases import Release as Release
from .releases import build as build
from .releases import load as load
