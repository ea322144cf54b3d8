from memory.text.terms import content_terms, terms


def test_chinese_is_cut_into_characters_and_pairs_within_a_clause():
    assert sorted(terms("退貨，好")) == sorted(["退", "货", "退货", "好"])


def test_forms_of_an_english_word_meet():
    assert terms("Returned parcels") == terms("returning PARCEL")


def test_words_that_a_shop_tells_apart_stay_apart():
    assert len(set(terms("customs customer customize"))) == 3


def test_ids_and_numbers_stay_whole_beside_chinese():
    assert {"20240815a1003", "59.00", "112-4455"} <= set(terms("订单２０２４０８１５Ａ１００３共59.00元, 112-4455."))


def test_content_terms_leave_out_what_every_text_has():
    assert content_terms("Where is my kettle? 我的") == terms("kettle")
