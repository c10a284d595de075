from studio.scene.chunks import each_chunk


def test_chunks_come_in_order_and_few_are_made_before_they_are_taken():
    made = []
    chunks = each_chunk(lambda part: made.append(part) or part.start, 95, rows=10, ahead=3)
    assert [next(chunks), next(chunks)] == [(slice(0, 10), 0), (slice(10, 20), 10)]
    chunks.close()
    assert len(made) <= 4
    assert [part.stop for part, _ in each_chunk(str, 25, rows=10, ahead=2)] == [10, 20, 25]
