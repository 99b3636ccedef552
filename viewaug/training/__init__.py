"""Lightning modules, and the jobs that fit and score them."""
