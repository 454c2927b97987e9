import asymptotic


def test_robbins_leaves_at_once_or_after_r_failures():
    player, arms = asymptotic.Player(asymptotic.robbins(3), seed=0), []
    for outcome in (0, 1, 0, 0, 1, 0, 0, 0, 0, 1):
        arms.append(player.choose())
        player.observe(outcome)
    assert [int(arm != arms[0]) for arm in arms] == [0, 1, 1, 1, 1, 1, 1, 1, 0, 1]
