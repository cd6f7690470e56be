"""Language models: estimating n-grams, and turning them into word networks."""
