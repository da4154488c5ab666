"""One module a way of training: each takes a `Task` and fills a folder with weights."""
