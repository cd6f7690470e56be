"""Viterbi and forward-backward over a state graph, and the hypotheses that they find."""
