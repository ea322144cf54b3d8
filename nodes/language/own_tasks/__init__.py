"""Reading a shop's own tasks, on which the classifier was never trained."""
