"""Each demo from its tile to its ending, against real processes."""

from mihari.session.state import Call


def results(person):
    return [row.result for row in person.page.session.rows if isinstance(row, Call) and row.result]


async def test_cleanup_is_denied_then_run_again_and_approved(person, until):
    await person.open_window()
    await person.click("Clean-up")
    await person.answer("Later")
    await until(lambda: person.listed[0] == "Needs you")
    assert "scripted model" in person.page.header.source.text()
    await person.click("Answer…")
    await person.answer("Deny")
    await person.sees_status("Done")
    assert "1 went on after your no" in person.rows[-1]
    assert any("you said no to its question" in row for row in person.rows)

    await person.click("Run Again")
    await person.answer("Approve")
    await person.sees_status("Done")
    assert person.rows[-1].endswith("2 tool calls")
    assert sum("delete_files  paths=" in row for row in person.rows) == 1
    await until(lambda: ["Clean-up" in row for row in person.listed] == [False, True, True])


async def test_counter_is_closed_at_three_and_goes_on_from_there(person, until, mihari):
    await person.open_window()
    await person.click("Counter")
    for _ in range(3):
        await person.answer("Approve")
    await until(lambda: len(results(person)) == 3)
    await person.press_in_question("Ctrl+Q")
    await until(lambda: not person.window.isVisible() and not mihari.processes())

    await person.open_window()
    assert "3" in results(person)[-1]
    await person.answer("Trust for this session")
    await person.sees_status("Done")
    assert len(results(person)) == len(set(results(person))) == 5
    assert "5" in results(person)[-1]
    assert not person.page.banner.isVisible()


async def test_lookup_shows_each_step_of_the_guard(person, until):
    await person.open_window()
    await person.click("Lookup")
    await person.sees_status("Halted (loop)")
    page, timeline = person.page, "\n".join(person.rows)
    steps = [
        "×2",
        "told to change course",
        "blocked",
        "Halted by the loop guard",
        "could not find",
    ]
    assert sorted(steps, key=timeline.index) == steps
    await until(lambda: person.listed[0] == "Needs review")
    assert "so Mihari halted it" in page.banner.text.text()
    assert "Loops: 1" in page.strip.accessibleDescription()

    await person.click("Show the Calls")
    assert page.timeline.selected() is page.feed.overview.calls[0]
    person.select("blocked")
    person.follow_link("lookup, iteration 1")
    assert page.timeline.selected() is page.feed.overview.calls[0]

    await person.click("This Is Not a Loop")
    await until(lambda: not page.banner.isVisible())
    assert page.session.options.not_loops == ("lookup",)


async def test_pingpong_from_a_terminal_appears_and_takes_a_hint(person, until, mihari):
    await person.open_window()
    terminal = mihari.start("run", "demo:pingpong")
    await until(lambda: any("Halted (loop)" in row for row in person.listed))
    assert mihari.finish(terminal).code == 3

    person.open_session("Ping-pong")
    await person.click("Send a Hint")
    person.send("Ask for last month.")
    await person.sees_row("Ask for last month.")
    await until(lambda: sum(row.startswith("Halted (loop)") for row in person.rows) == 2)
