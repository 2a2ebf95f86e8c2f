"""Groups of widgets that edit the draft experiment."""
