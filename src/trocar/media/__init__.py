"""Frame-exact pictures from video files and image sequences, and overlay video."""
