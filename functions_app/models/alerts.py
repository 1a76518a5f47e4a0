"""Who is told of trouble, and what is on its way to them."""
