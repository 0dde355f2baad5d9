import csv
import io
import math
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from counterplay import InputError, load, solve

HEADER = "state,guard action,thief action,probability,next state,reward\n"
BODY = """hall,watch,run,0.25,end,4
hall,watch,run,0.75,safe,0
hall,watch,hide,1,hall,0.5
hall,rest,run,1,safe,-1
hall,rest,hide,1,hall,0
safe,rest,grab,1,end,-2.5
"""
CLEAN = f"horizon,2\n{HEADER}{BODY}"
MATRIX = [[3, -1.5, 0], [-2, 4, 0.25]]


def read(text, name="game.csv", **options):
    Path(name).write_bytes(text.encode())
    return load(name, **options)


def refused(text, *words, name="game.csv", **options):
    with pytest.raises(InputError) as caught:
        read(text, name, **options)
    for word in (name, *words):
        assert word in str(caught.value)


def payoffs(game, player=0):
    return game.table.reward[:, player].reshape(game.action_counts).tolist()


def test_a_table_of_outcomes_has_the_value_worked_out_by_hand():
    game = read(CLEAN)
    assert (game.state_names, game.player_names) == (["hall", "safe"], ["guard", "thief"])
    assert game.legal[1].tolist() == [[True, True, False], [False, False, True]]
    # The last step is worth 0.5 in the hall. Before it, watching dominates and the thief runs: 1 - 0.75 × 2.5.
    assert solve(game).values == pytest.approx([-0.875, 0.875])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        f"State, action and reward by night\nExported,2024-05-01\n\n{CLEAN}",
        "State, by night;;\n" + CLEAN.replace(",", ";"),
        CLEAN.upper(),
        CLEAN.replace("hall,rest", "Hall,REST"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("0.25", "1/4").replace("0.75", "75%").replace(",1,", ",,"),
        CLEAN.replace("horizon,2", "Horizon: 2"),
        CLEAN.replace("horizon,2", "horizon,2,steps a night"),
        CLEAN.replace("guard action,thief action", "guard,thief"),
        CLEAN.replace(HEADER, "State,action_1,action_2,prob,next_state,payoff_1\n"),
        CLEAN.replace(HEADER, HEADER[:-1] + ",checked,#id\n").replace(",4\n", ",4,yes,7\n"),
        "terminal,jail\n" + CLEAN.replace("end", "jail"),
        "".join(f",,{line}\n" for line in CLEAN.splitlines()),
        "horizon,2\nplayers,guard,thief\n" + "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.split("\n")[1:]),
    ],
)
def test_a_file_as_people_save_it_is_the_clean_game(text):
    assert read(text).fingerprint == read(CLEAN).fingerprint


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.75", "0.9", ["rows 3, 4", "state hall, actions (watch, run)", "1.15"]),
        ("0.75", "0.749", ["0.999", "fractions"]),
        ("0.25,end,4\nhall,watch,run,0.75", "-0.25,end,4\nhall,watch,run,1.25", ["rows 3, 4", "-0.25"]),
        ("0.75,safe", "0.75,saef", ["row 4, column E", "did you mean 'safe'"]),
        ("0.75,safe", "0.75,", ["row 4", "write end"]),
        ("hall,rest,hide,1,hall,0\n", "", ["no row for the actions (rest, hide)"]),
        ("rest,hide", "rest,hdie", ["row 7", "no row for the actions (watch, hdie)"]),
        ("hall,rest,run", ",rest,run", ["row 6, column A", "state is missing"]),
        ("hall,rest,run", "hall,,run", ["row 6, column B", "missing"]),
        ("-2.5", "", ["row 8, column F", "missing"]),
        ("-2.5", "NaN", ["row 8, column F", "NaN"]),
        ("-2.5", "-2,5", ["row 8, column G", "no title"]),
        ("-2.5", "1e200", ["row 8", "1e+200"]),
        ("probability", "probabilty", ["row 2, column D", "did you mean 'probability'"]),
        (",reward", ",gard reward", ["did you mean 'guard'"]),
        (",reward", ",cost", ["unknown column 'cost'"]),
        (",next state", ",note", ["needs a next state column"]),
        ("thief action", "guard action", ["second action column"]),
        ("horizon,2", "horizn,2", ["row 1", "did you mean 'horizon'"]),
        ("horizon,2", "horizon,2\ndiscount rate,0.9", ["row 2", "unknown setting 'discount rate'"]),
        ("horizon,2", "horizon,2.5", ["row 1", "whole number"]),
        ("horizon,2", "horizon,1e12", ["horizon is 1,000,000,000,000"]),
        ("horizon,2", "discount,0,9", ["row 1", "one value"]),
        ("horizon,2", "A title", ["needs a horizon"]),
        ("horizon,2", "horizon,2\nstart,hal", ["row 2", "did you mean 'hall'"]),
        ("horizon,2", "horizon,2\nstart,hall,0.5", ["start probabilities", "0.5"]),
        ("horizon,2", "horizon,2\nterminal,safe", ["row 2", "cannot have rows"]),
        ("horizon,2", "horizon,2\nactions,guard,watch", ["unknown action of guard 'rest'"]),
        ("horizon,2", "format version,2", ["upgrade"]),
        (BODY, "", ["no rows"]),
        (CLEAN, "", ["empty"]),
    ],
)
def test_a_fault_is_named_with_its_place(old, new, words):
    assert old in CLEAN
    refused(CLEAN.replace(old, new), *words)


def test_settings_and_their_overrides():
    text = f"horizon,7\ndiscount,90%\nstart,safe,1/4\nstart,hall,3/4\n{HEADER}{BODY}"
    game = read(text)
    assert (game.horizon, game.discount, game.initial.tolist()) == (7, 0.9, [0.75, 0.25])
    game = read(text, horizon=math.inf, discount=0.5)
    assert (game.horizon, game.discount) == (None, 0.5)
    refused(text, "--max-size", max_size=5)


def test_rounding_error_in_probabilities_is_accepted():
    rows = "".join(f"s,a,{share},end,1\n" for share in (0.1, 0.2, 0.7000000000000002))
    assert solve(read(f"state,action,probability,next,reward\n{rows}")).values == pytest.approx([1])


def test_rules_by_step_fall_back_on_the_rows_for_any_step():
    text = "horizon,4\nstep,state,action,next,reward\nany,s,a,s,1\nany,s,b,s,0\n2,s,b,s,10\n"
    assert solve(read(text)).values == pytest.approx([13])
    assert solve(read(text, horizon=6)).values == pytest.approx([15])
    refused("step,state,action,next,reward\n0,s,a,s,1\n0,s,b,s,1\n1,s,a,s,1\n", "step 1, state s has no row")
    refused("step,state,action,next,reward\n1,s,a,s,1\n", "row 2", "count from 0")
    refused("step,state,action,next,reward\n0,s,a,s,1\n", "cover 1 step", horizon=2)


def test_three_players_without_states_play_once():
    rows = "".join(f"{a},{b},{c},{a},{10 * b},{100 * c}\n" for c in (0, 1) for b in (0, 1) for a in (0, 1))
    game = read(f"x action,y action,z action,x reward,y reward,z reward\n{rows}")
    assert (game.horizon, game.table.reward[0b011].tolist()) == (1, [0, 10, 100])
    refused("x action,y action,z action,reward\na,a,a,1\n", "'y reward' is missing")


def test_a_player_with_no_move_has_one_no_op():
    game = read(CLEAN.replace("safe,rest", "safe,"))
    assert [game.action_name(0, action) for action in np.flatnonzero(game.legal[0][1])] == ["none"]


def test_one_reward_column_pays_the_player_it_names():
    assert solve(read(CLEAN.replace(",reward", ",thief reward"), horizon=1)).values == pytest.approx([0, 0])
    assert read(CLEAN.replace(",reward", ",thief reward")).table.reward[-1].tolist() == [2.5, -2.5]


def test_rewards_that_sum_to_two_are_general_sum_if_play_can_end_early():
    text = "horizon,3\nstate,a action,b action,next,a reward,b reward\ns,go,x,s,1,1\ns,stop,x,{},2,0\n"
    assert read(text.format("s")).zero_sum
    assert not read(text.format("end")).zero_sum


def test_a_table_with_a_new_action_in_every_row_is_refused_without_allocating_its_cells():
    rows = "".join(f"s,a{row},b{row},c{row},end,0,0,0\n" for row in range(10_000))
    refused(f"state,x action,y action,z action,next,x reward,y reward,z reward\n{rows}", "no row for the actions")


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("3,-1.5,0\n-2,4,1/4\n", "01", "012"),
        ("3;-1,5;0\n-2;4;0,25\n", "01", "012"),
        ("Losses, in millions\n\n3;-1,5;0\n-2;4;0,25\n", "01", "012"),
        (",x,y,z\na,3,-1.5,0\nb,-2,4,25%\n", "ab", "xyz"),
        ("A title\nYear,2024\npayoff,x,y,z\na,3,-1.5,0\n\nb,-2,4,.25\n", "ab", "xyz"),
        ("x,y,z\n3,-1.5,0\n-2,4,.25\n", "01", "xyz"),
        ("a,3,-1.5,0\nb,-2,4,.25\n", "ab", "012"),
        (",1,2,3\n1,3,-1.5,0\n2,-2,4,.25\n", "12", "123"),
        ("me \\ you,5,1,7\n9,3,-1.5,0\n4,-2,4,.25\n", "94", "517"),
        ("payoff,action 1,action 2,action 3\na,3,-1.5,0\nb,-2,4,.25\n", "ab", ["action 1", "action 2", "action 3"]),
        (",x,y,z\ndiscount,3,-1.5,0\nstart,-2,4,.25\n", ["discount", "start"], "xyz"),
    ],
)
def test_a_matrix_with_or_without_labels(text, rows, columns):
    game = read(text)
    assert (payoffs(game), game.horizon, game.zero_sum) == (MATRIX, 1, True)
    assert game.action_names == [list(rows), list(columns)]


@pytest.mark.parametrize(
    "text",
    [
        ',C,D\nC,"(3, 3)","(0, 5.5)"\nD,"(5,0)","(1,-1)"\n',
        '"3,3","0,5.5"\n"5,0","1,-1"\n',
        "3|3;0|5,5\n5|0;1|-1\n",
        ";C;D\nC;3, 3;0, 5,5\nD;5, 0;1, -1\n",
    ],
)
def test_cells_with_a_pair_of_payoffs(text):
    game = read(text)
    assert (payoffs(game), payoffs(game, 1)) == ([[3, 0], [5, 1]], [[3, 5.5], [0, -1]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"3,3","0,5"\n"5,0","1,1"\n', ["row 1, column A", "(3, 3) or 3.3"]),
        ('"(3, 3)",2\n1,4\n', ["row 1, column B", "pair"]),
        ("1,2,\n4,5,6\n", ["row 1, column C", "missing"]),
        ("1,2,3\n4,5\n", ["row 2, column C", "missing"]),
        (",2,3\n4,5,6\n7,8,9\n", ["row 1, column A", "missing"]),
        ("x,2,3\n4,5,6\n7,8,9\n", ["row 1, column A", "'x' is not a number"]),
        (",x,y\na,1,\nb,3,4\n", ["row 2, column C", "missing"]),
        ("a,1,\nb,3,4\nc,5,6\n", ["row 1, column C", "missing"]),
        ("a,1,x\nb,3,4\n", ["row 1, column C", "'x' is not a number"]),
        (",x,y\na,1,2\nb,3,4\n\n,x,y\na,5,6\nb,7,8\n", ["row 5"]),
        (",x,y\na,1,2\nb,3,4\nTotal,4,6\n", ["row 4", "summary"]),
        (",x,x\na,1,2\nb,3,4\n", ["row 1, column C", "twice"]),
        ("bid,x,y\n1,1,2\n2,3,4\n", ["labels or payoffs"]),
        ("1.500;2\n3;4\n", ["row 1, column A", "ambiguous"]),
        ("some,words\nand,more\n", ["neither a payoff matrix"]),
    ],
)
def test_a_matrix_in_doubt_is_refused(text, words):
    refused(text, *words)


def test_a_matrix_can_be_repeated_and_its_corner_names_the_players():
    game = read("horizon,3\nkicker \\ keeper,l,r\nl,0,1\nr,1,0\n")
    assert (game.player_names, solve(game).values[0]) == (["kicker", "keeper"], pytest.approx(1.5))


def test_the_example_matrix_is_solved_with_all_three_kicks():
    values = solve(ROOT / "examples/penalty_kick.csv").values
    inverse = np.linalg.inv([[0.55, 0.95, 0.95], [0.9, 0.1, 0.9], [0.9, 0.9, 0.65]])
    assert values[0] == pytest.approx(1 / inverse.sum())


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def test_the_table_of_a_workbook_is_found_among_its_sheets():
    assert payoffs(load(workbook(cover=[["Our model"]], data=MATRIX))) == MATRIX
    assert payoffs(load(workbook(old=[[1, 2], [3, 4]], Game=MATRIX))) == MATRIX
    with pytest.raises(InputError, match="'mine', 'yours' all hold tables"):
        load(workbook(mine=MATRIX, yours=MATRIX))


def test_a_formula_that_was_never_calculated_is_not_taken_for_zero():
    with pytest.raises(InputError, match="row 2, column B"):
        load(workbook(game=[[1, 2], [3, "=A1+1"]]))


def test_files_that_cannot_be_read():
    whole = Path(workbook(game=MATRIX)).read_bytes()
    for name, content, words in [
        ("cut.xlsx", whole[: len(whole) // 2], "cut short"),
        ("latin.csv", "café,1\n".encode("cp1252"), "UTF-8"),
        ("open.csv", b'1,"2\n' + b"3,4\n" * 50_000, "quotation mark"),
    ]:
        Path(name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}.*{words}"):
            load(name)
    with Path("huge.csv").open("wb") as sparse:
        sparse.truncate(2 * 10**9)
    with pytest.raises(InputError, match=r"2,000,000,000 bytes.*--max-size"):
        load("huge.csv")


@given(
    matrix=st.integers(2, 4).flatmap(
        lambda width: st.lists(st.lists(st.integers(-99, 99), min_size=width, max_size=width), min_size=1, max_size=4)
    ),
    separator=st.sampled_from(",;\t"),
    labelled=st.booleans(),
    title=st.booleans(),
)
def test_any_matrix_reads_as_written(matrix, separator, labelled, title):
    rows = [[str(cell / 4).replace(".", "," if separator == ";" else ".") for cell in row] for row in matrix]
    if labelled:
        rows = [["", *"wxyz"[: len(rows[0])]], *([f"r{at}", *row] for at, row in enumerate(rows))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["A game"]] * title + rows)
    assert payoffs(read(text.getvalue())) == (np.array(matrix) / 4).tolist()


@given(st.permutations(BODY.splitlines()))
def test_the_order_of_the_rows_does_not_change_the_value(rows):
    game = read(f"horizon,2\nstart,hall\n{HEADER}" + "\n".join(rows))
    assert solve(game).values[0] == pytest.approx(-0.875)


@pytest.mark.parametrize("text", [CLEAN, "horizon,2\n,x,y\na,1|2,3|4\nb,5|6,7|8\n", "1;2,5\n3;4\n"])
def test_a_damaged_table_is_read_or_refused_but_never_crashes(text):
    rng, outcomes = np.random.default_rng(0), set()
    pieces = [*',;"\n\t-./%|(#:0\0', "", "", "end", "state", "step,", "any", "start,", "players,", "actions,", "1e999"]
    for _ in range(300):
        damaged = text
        for at in rng.integers(len(text), size=rng.integers(1, 4)):
            damaged = damaged[:at] + pieces[rng.integers(len(pieces))] + damaged[at + rng.integers(6) :]
        try:
            outcomes.add(read(damaged).state_count > 0)
        except InputError as error:
            outcomes.add(str(error).partition(":")[0])
    assert outcomes == {True, "game.csv"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rounds,5\n,a,b\nx,1,2\ny,3,4", "did you mean 'horizon'"),
        ("My game,,discount,0.5\nstate,action,reward\ns,a,1", "'discount' must start a row"),
        (",a\nx,1\ny,3\n\nhorizon,5", "'horizon' must stand above"),
        ("state,action,next state,reward,done\ns,a,s,1,TRUE", "unknown column 'done'"),
        ("state,action,outcome,reward\ns,a,end,1\ns,b,s,2", "unknown column 'outcome'"),
        (',a,b\nx,"1,000","2,000"', "or 1000"),
    ],
)
def test_what_was_meant_to_count_is_never_skipped(text, words):
    refused(text, words)


@pytest.mark.parametrize(
    "text",
    [
        "defender,attacker,payoff\na,a,5\na,b,2\nb,a,3\nb,b,4",
        "strategy,low,high\n10,5,2\n30,3,4",
        "Strategy,10,30\nlow,5,2\nhigh,3,4",
        "rows,safe,big payoff\nlow,5,2\nhigh,3,4",
    ],
)
def test_a_matrix_as_a_list_or_with_numbers_for_labels(text):
    assert read(text).table.reward[:, 0].tolist() == [5, 2, 3, 4]


def test_a_first_row_that_may_be_numbered_labels_is_not_guessed(cli):
    Path("game.csv").write_text("guards,1,2\nnorth,3,0\nsouth,0,5\n")
    cli("games", "game.csv").refused("rows \\ columns", "add a row of labels")
