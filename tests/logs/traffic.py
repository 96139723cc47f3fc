"""Made-up traffic whose topics follow Zipf's law. Topics share words, and one topic is asked in many ways."""

import random

WORDS = {
    "en": {
        "kinds": "annual,parental,overseas,remote,student,emergency,monthly,corporate,temporary,medical,"
        "weekend,family,digital,regional,executive",
        "things": "leave,insurance,allowance,training,parking,laptop,visa,pension,invoice,contract,badge,"
        "bonus,loan,housing,travel,phone,audit,payroll,mentoring,storage",
        "forms": "How do I apply for {}?,What is the policy on {}?,Who approves {}?,{} rules,"
        "Where can I find the form for {}?,Is there a deadline for {}?,How much does {} cost?,"
        "Can I cancel my {}?,Am I eligible for {}?,What documents are needed for {}?",
        "openings": ",,,,Hi! ,Quick question: ,I just joined. ,"
        "My manager asked me this. ,Sorry to bother you. ",
        "endings": ",,,, Thanks, It is urgent., I work in Berlin., I could not find it on the wiki.",
        "space": " ",
    },
    "zh": {
        "kinds": "年度,海外,远程,实习,紧急,每月,企业,临时,医疗,周末,家庭,电子,区域,高管,夜班",
        "things": "休假,保险,补贴,培训,停车,电脑,签证,养老金,发票,"
        "合同,工牌,奖金,贷款,住房,差旅,手机,审计,工资,辅导,仓储",
        "forms": "怎么申请{}？,{}有什么规定？,{}由谁审批？,{}政策,{}的表格在哪里下载？,"
        "{}有截止日期吗？,{}要多少钱？,"
        "可以取消{}吗？,我有资格享受{}吗？,办理{}需要哪些材料？",
        "openings": ",,,,你好，,请问,我刚入职，,经理让我问一下，,打扰了，",
        "endings": ",,,,谢谢,比较着急,我在上海办公,内网上没找到",
        "space": "",
    },
}
RUBBISH = ("asdf", "hi", "test 123", "???", "thank you", "你好", "测试测试", "在吗")


def zipf_log(language, size, seed, topics=200, exponent=1.0):
    """Each row names its `topic`, which picking never reads. One row in twenty is rubbish."""
    draw, words = random.Random(seed), {name: text.split(",") for name, text in WORDS[language].items()}
    names = [words["space"][0].join((kind, thing)) for kind in words["kinds"] for thing in words["things"]]
    weights = [rank**-exponent for rank in range(1, topics + 1)]
    for number, topic in enumerate(draw.choices(draw.sample(names, topics), weights, k=size)):
        opening, form, ending = (draw.choice(words[part]) for part in ("openings", "forms", "endings"))
        is_rubbish = draw.random() < 0.05
        yield {
            "id": f"t{number}",
            "question": draw.choice(RUBBISH) if is_rubbish else opening + form.format(topic) + ending,
            "answer": "See the handbook.",
            "feedback": draw.choices([None, "up", "down"], [90, 6, 4])[0],
            "topic": None if is_rubbish else topic,
        }


def topics_of_random_traces(rows, count, draws=200):
    """The mean number of topics among so many random traces."""
    draw = random.Random(0)
    return sum(len({row["topic"] for row in draw.sample(rows, count)} - {None}) for _ in range(draws)) / draws
