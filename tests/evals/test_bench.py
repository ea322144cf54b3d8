from evals.bench.contenders import WINDOW, converse, empty_graph, real_agent
from evals.bench.report import Figure
from evals.bench.workload import VISIT, Crowd


def test_no_message_repeats_in_either_language():
    customers = Crowd().customers(600)
    texts = [line.text for customer in customers for line in customer.lines]
    assert len(set(texts)) == 600 * len(VISIT)
    assert {customer.language for customer in customers} == {"zh", "en"}


def test_the_agent_really_does_the_work(urls):
    customers = Crowd().customers(4)
    with real_agent(urls, embeddings="off") as contender:
        contender.enrol(customers)
        converse(contender, customers, 2)
        assert contender.refunds() == [True] * 4
        assert sum(contender.verdicts) >= 36

        stranger = contender.agent.chat("stranger", "hello")
        assert not any(line.is_answered_by(stranger) for line in customers[0].lines if line.kind in VISIT[4:9])


def test_only_the_floor_keeps_a_window(urls):
    stock_customer, floor_customer = Crowd().customers(2)
    for customer, tuned, kept in ((stock_customer, False, 2 * len(VISIT)), (floor_customer, True, WINDOW)):
        with empty_graph(urls, tuned=tuned) as contender:
            converse(contender, [customer], 1)
            state = contender.graph.get_state({"configurable": {"thread_id": customer.user_id}})
        assert len(state.values["messages"]) == kept


def test_a_figure_is_judged_against_its_target():
    assert Figure("time", 0.8, "×", at_most=0.7).missed
    assert Figure("rate", 2.4, "×", at_least=2.5).missed
    assert not Figure("rate", 2.5, "×", at_least=2.5).missed
    assert not Figure("cost", 9, " ms").missed
