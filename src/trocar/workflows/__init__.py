"""The verbs. Each joins the layers below into one thing that a user asks for."""
