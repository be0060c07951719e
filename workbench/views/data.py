from shapewright.workbench.views import kit


def show() -> None:
    kit.heading("Data")
    kit.empty_state(
        kit.text(
            "a_b *c* :smile: <b>x</b> www.example.org a -> b $x$ :red[x] a@b.org :material/edit: C:\\x -- y"
        ),
        "annotate",
    )
