"""Motion and a renderer: any action from any camera."""
