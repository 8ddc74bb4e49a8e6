"""What is written about a photo, in its XMP, IPTC and EXIF blocks and in its sidecar files."""
