from trocar.formats.writing import WRITERS

BOX_FORMATS = [name for name in WRITERS if name != "yolo-pose"]
"""Those that a project without keypoints can be exported in, with its pictures."""
