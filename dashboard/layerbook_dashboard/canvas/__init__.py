"""The canvas. Python owns the graph: the browser draws a scene and sends back small events."""

from layerbook_dashboard.canvas.component import canvas, start_from

__all__ = ["canvas", "start_from"]
