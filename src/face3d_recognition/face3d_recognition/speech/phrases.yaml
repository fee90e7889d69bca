# What the greeter says to someone who is being enrolled. To translate it, copy this file, change
# the text after each colon, and give the copy as `phrases`. A hint that you leave out is not said.
no_face: Please step in front of me.
two_faces: One person at a time, please.
lost: I have lost sight of you.
fake: I need to see you, not a picture.
closer: Please come a little closer.
further: Please step back a little.
hidden: Please show me your whole face.
dark: It is too dark for me to see you.
saturated: It is too bright for me. Please step back a little.
noisy: I cannot see you clearly. Please come a little closer.
covered: Please uncover your face.
blurred: Please hold still for a moment.
look_ahead: Please look straight at me.
turn_left: Now slowly turn your head to your left.
turn_right: Now slowly turn your head to your right.
done: That is all. Thank you!
