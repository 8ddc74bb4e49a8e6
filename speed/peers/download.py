"""Download the photos of TABLE into FOLDER with img2dataset, with the options in a JSON object."""

import json
import sys

from img2dataset import download

if __name__ == "__main__":
    table, folder, options = sys.argv[1:]
    download(
        table, output_folder=folder, input_format="parquet", caption_col="caption", **json.loads(options)
    )
