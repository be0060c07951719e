"""The landmark editor: a canvas in the browser, and the routes that it talks to."""
