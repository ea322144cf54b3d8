from changke import open_agent
from evals.token_savings import measure, model_settings


def test_prompts_stop_growing_and_keep_every_pin(urls, scripted_model):
    settings = {"database_url": urls.service, "admin_database_url": urls.admin, **model_settings(scripted_model)}
    with open_agent(embeddings="off", background=False, **settings) as agent:
        cost = measure(agent, scripted_model, "zh", turns=40)
    # The share falls with the conversation's length: 15% at 100 turns is under 40% at 40.
    assert cost.share <= 0.4
    assert min(cost.summary_calls, cost.reading_calls) > 0
    assert cost.largest_prompt <= 3200
    assert (cost.pins >= 8, cost.pins_missed) == (True, 0)
