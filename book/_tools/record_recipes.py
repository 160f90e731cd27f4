"""Run by each kernel of the build: a step or an exercise leaves its recipe behind."""


def _record_recipes() -> None:
    import html
    import json

    from IPython import get_ipython
    from IPython.display import display

    def leave(subject, **more) -> None:
        from bayesteps.page import recipe_of

        text = html.escape(json.dumps({"recipe": recipe_of(subject), **more}))
        display({"text/html": f'<div data-recipe="{text}"></div>'}, raw=True)

    def show(shown) -> None:
        display({"text/markdown": shown._repr_markdown_()}, raw=True)

    def line(line) -> None:
        line._ipython_display_()
        if line.verdict and not line.is_shown:
            leave(line.verdict)

    def verdict(verdict) -> None:
        show(verdict)
        if verdict.question:
            leave(verdict)

    def mark(mark) -> None:
        if mark.exercise:
            leave(mark.exercise, advice=mark.message)
        else:
            show(mark)

    register = get_ipython().display_formatter.ipython_display_formatter.for_type
    register("bayesteps.checking.display.Line", line)
    register("bayesteps.checking.verdict.Verdict", verdict)
    register("bayesteps.checking.exercises.Mark", mark)


_record_recipes()
