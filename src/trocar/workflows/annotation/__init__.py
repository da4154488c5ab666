"""`annotate`: what the studio does, apart from HTTP. Only `learner` imports torch, in a process of its own."""
