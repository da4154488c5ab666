"""The whole loop on a generated box-trainer scene."""
