from mihari.ui.dialogs.form import FormDialog
from mihari.ui.widgets.text import Label


async def test_a_form_taller_than_the_screen_keeps_its_buttons_on_it(person, until):
    await person.open_window()
    form = FormDialog(person.window, "Tall", "Save")
    form.lay_out(*(Label("A row") for _ in range(200)))
    form.open()
    await until(lambda: form.body.verticalScrollBar().maximum())
    assert form.height() < form.screen().availableSize().height()
    assert form.rect().contains(form.ok.geometry())
