"""Works the editor as a person would, with mouse and keys, in the image's own coordinates."""

import numpy as np
from playwright.sync_api import expect


class EditorPage:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".editor")
        self.notice = self.root.get_by_role("alert")

    def open(self, server, query=""):
        self.page.goto(f"{server.url}/annotate?{query}")
        return self.ready()

    def ready(self):
        """Wait until an image is shown and no refit is on its way."""
        expect(self.root).to_have_attribute("aria-busy", "false")
        return self

    def saved(self):
        self.ready()
        self.page.wait_for_function(
            "root => !root.parts.editor.outbox.waiting.length", arg=self.root.element_handle()
        )
        expect(self.root.locator(".saved span")).to_have_text("Saved")

    def read(self, expression, argument=None):
        script = f"(root, argument) => {{ const {{ editor }} = root.parts; return {expression} }}"
        return self.root.evaluate(script, argument)

    @property
    def image_id(self):
        return self.read("editor.sheet.image.id")

    @property
    def points(self):
        """The current shape, with NaN for what is unplaced or absent."""
        rows = self.read("editor.scheme.ids.map((id) => editor.shape.points[id] ?? {})")
        return np.array([(row.get("x"), row.get("y")) for row in rows], float)

    def on_screen(self, positions):
        stage = self.root.locator(".stage").bounding_box()
        spots = self.read(
            "argument.map(([x, y]) => editor.view.toScreen({ x, y }))",
            np.reshape(positions, (-1, 2)).tolist(),
        )
        return [(stage["x"] + spot["x"], stage["y"] + spot["y"]) for spot in spots]

    def click(self, *positions):
        for spot in self.on_screen(positions):
            self.page.mouse.click(*spot)

    def drag(self, *path, release=True):
        first, *rest = self.on_screen(path)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for spot in rest:
            self.page.mouse.move(*spot, steps=2)
        if release:
            self.page.mouse.up()

    def drag_point(self, index, by):
        """Returns where the point should be now."""
        start = self.points[index]
        self.drag(start, start + by)
        return start + by

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.ready()

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)
