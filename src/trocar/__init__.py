"""From surgical video to a real-time instrument detector."""
