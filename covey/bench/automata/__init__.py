"""How well the learned automata follow held-out sentences through random walks."""
