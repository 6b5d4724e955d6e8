"""`covey bench language`: labelled commands, scored stage by stage."""
