"""The Flax network and the compiled loop. `progress` alone is free of JAX."""
