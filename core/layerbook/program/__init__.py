"""The few primitives that every layer and encoding lowers to, and programs made of them."""
