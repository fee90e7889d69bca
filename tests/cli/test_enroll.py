def test_a_spoken_name_and_an_expiry_are_stored_with_the_face(face3d, demo):
    face3d("enroll", "ada", demo / "probe/ada", "--spoken", "Ay-da", "--expires", "2999-01-31")
    (listed,) = face3d("gallery", "list", "--json").json[0]
    assert (listed["spoken"], listed["expires"][:4]) == ("Ay-da", "2999")
    assert "--each" in face3d("enroll", "--each", demo / "enroll", "--spoken", "x", status=2).err
