import datetime
import unicodedata

import numpy as np
import openpyxl
import pytest

from tests.data import fakes
from viewaug.data.clip import Clip, Intrinsics
from viewaug.data.readers.dahlia import read_dahlia
from viewaug.data.readers.manifest import read_manifest, sheet
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError
from viewaug.video.encode import write_video

CLEAN = """\
video,label,view,subject,start,end,fx,fy,cx,cy
clips/café.mp4,NA,côté,007,1.5,62.25,1081.37,1081.37,959.5,539.5
clips/b.mp4,007,1,,,,,,,
clips/café.mp4,NA,côté,007,62.25,3725,,,,
"""
SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace(",mp4", ".mp4"),
    "title": "sep=,\nMy clips; May, 2026\n\n" + CLEAN,
    "blank rows and comments": CLEAN.replace("\n", "\n\n,,,\n# a note\n"),
    "header case and units": CLEAN.replace("video,label", "Video,LABEL").replace("end", "End (s)"),
    "spaces": CLEAN.replace(",", " ,\u00a0 "),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "backslashes and case": CLEAN.replace("clips/", ".\\Clips\\").replace("b.mp4", "B.MP4"),
    "drive letters": CLEAN.replace("clips/", "D:\\Study\\clips\\"),
    "clock times": CLEAN.replace("62.25", "1:02.25").replace("3725", "1:02:05"),
    "full-width digits": CLEAN.replace("62.25", "\uff11\uff1a\uff10\uff12\uff0e25"),
    "thousands": CLEAN.replace("1081.37", '"1,081.37"').replace("3725", "3 725"),
    "another spelling": CLEAN.replace("NA,côté,007,62", "na,Côté,007,62"),
    "full-width letters": CLEAN.replace("NA,côté,007,62", "\uff2e\uff21,côté,007,62"),
    "header repeated": CLEAN + CLEAN.splitlines()[0],
    "short rows": CLEAN.replace(",,,,\n", "\n"),
}


@pytest.fixture
def expected(tmp_path):
    first, second = (fakes.put(tmp_path / "clips" / name) for name in ("café.mp4", "b.mp4"))
    camera = Intrinsics(1081.37, 1081.37, 959.5, 539.5)
    return [
        Clip(first, "NA", "côté", "007", 1.5, 62.25, intrinsics=camera),
        Clip(second, "007", "1"),
        Clip(first, "NA", "côté", "007", 62.25, 3725),
    ]


def read(folder, text, **options):
    return read_manifest(fakes.put(folder / "manifest.csv", text.encode()), **options)


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_as_people_save_it_equals_the_clean_one(tmp_path, expected, form):
    assert read(tmp_path, SAVED[form]) == expected


def test_a_workbook_is_read_as_it_is_shown(tmp_path, expected):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    page = book.create_sheet("clips")
    end = datetime.timedelta(seconds=62.25)
    page.append(["My clips"])
    page.append(CLEAN.splitlines()[0].split(","))
    page.append(["clips/café.mp4", "NA", "côté", 7, 1.5, end, *expected[0].intrinsics])
    page.append(["clips/b.mp4", "007", 1.0])
    page.append(["clips/café.mp4", "NA", "côté", "007", end, datetime.time(1, 2, 5)])
    page.append(["clips/b.mp4", "007", 1, None, datetime.time(1, 30)])
    page["D3"].number_format = "000"
    page["E6"].number_format = "h:mm"  # What Excel makes of a typed 1:30.
    book.save(tmp_path / "manifest.xlsx")
    assert read_manifest(tmp_path) == [*expected, Clip(expected[1].video, "007", "1", start=90)]


def test_every_bad_row_is_reported_at_once(tmp_path, expected):
    rows = {
        "clips/b.mp4,a,1,5,2": "end 2 is not after start 5",
        "clips/gone.mp4,a,1": "does not exist",
        "clips/b.mp4,,1": "label is empty",
        "clips/b.mp4,a,1,soon": "is not a time",
        "clips/b.mp4,a,1,1:75": "is not a time",
        "clips/b.mp4,a,1,nan": "is not a time",
        "clips/b.mp4,a,1,-1": "is negative",
        'clips/b.mp4,a,1,"1,250"': "may mean 1250 or 1.250",
        "clips/b.mp4,a,1,,,500": "all of fx, fy, cx and cy",
        "clips/b.mp4,a,1,1,5,2,5": "7 cells under 6 columns",
        "E:\\other\\x.mp4,a,1": "another machine",
        'clips/b.mp4,"a,1,,,\nclips/b.mp4,a,1,,,': "unclosed quote",
    }
    with pytest.raises(BadRows) as caught:
        read(tmp_path, "\n".join(["video,label,view,start,end,fx", "", "clips/b.mp4,a,1", *rows]))
    assert [clip.origin for clip in caught.value.clips] == ["row 3"]
    for row, (fault, cause) in enumerate(zip(caught.value.faults, rows.values(), strict=True), 4):
        assert fault.startswith(f"row {row}")
        assert cause in fault


def test_other_cells_decide_what_three_digits_after_a_mark_mean(tmp_path, expected):
    table = "video;label;view;start;end\nclips/b.mp4;a;1;0,5;"
    assert read(tmp_path, table + "1,250")[0].end == 1.25
    with pytest.raises(BadRows, match="may mean 1250"):
        read(tmp_path, table + "1.250")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("video,label,view,subject,start,stop", "1.5,4"),
        ("File,Action,Camera,Person,Start (s),Stop (s)", "1.5,4"),
        ("filename,class,cam,participant_id,start,duration", "1.5,2.5"),
        ("video_path,behaviour,camera_id,actor,onset,offset", "1.5,4"),
        ("videoFile,className,viewName,Subject ID,startTime,endTime", "0:01.5,0:04"),
        ("path,activity,view,subject,Begin Time - ss.msec,End Time - hh:mm:ss.ms", "1.5,0:0:04"),
        ("video,label,view,subject,from [ms],to_ms", "1500,4000"),
        ("video,label,view,subject,from [ms],to_ms", "1500 ms,4000ms"),
        ("video,label,view,subject,start,end,start_frame,end_frame", ",,15,40"),
        ("video,label,view,subject,start (min),t_end", "0.025,4"),
        ("video,label,view,subject,start_frame,Stop (frames)", "15,40"),
        ("video,label,view,subject,frame_start,duration_frames", "15,25"),
        ("video,label,view,subject,start_frame,end_frame,start_time,end_time", "1,2,1.5,4"),
        ("video,label,view,subject,action,file,start,end,duration", "x,y,1.5,4,60"),
        ("video,label,view,subject,start,end,duration", "1.5,,2.5"),
        ("video,label,view,subject,start,end,track", "1.5,4,2"),
    ],
)
def test_columns_are_read_under_their_usual_names(tmp_path, header, row):
    write_video(tmp_path / "a.mp4", np.zeros((2, 16, 16, 3), np.uint8), 10)
    clips = read(tmp_path, f"{header}\na.mp4,sit,hall,ann,{row}")
    assert clips == [Clip(tmp_path / "a.mp4", "sit", "hall", "ann", 1.5, 4)]


@pytest.mark.parametrize(
    ("table", "start"),
    [
        ("video,label,start,note\na.mp4,sit,2,by the door", 2),
        ("video,label,start,end,score\na.mp4,sit,2,,0.9", 2),
        ("video,label,duration,width,height\na.mp4,sit,2,480,640", None),
        ("video,label,view\na.mp4,sit,", None),
    ],
)
def test_a_table_may_lack_ends_and_cameras(tmp_path, table, start):
    video = fakes.put(tmp_path / "a.mp4")
    assert read(tmp_path, table) == [Clip(video, "sit", "camera", start=start)]


def test_a_camera_is_named_in_every_row_or_in_none(tmp_path):
    fakes.put(tmp_path / "a.mp4")
    with pytest.raises(BadRows, match=r"row 3.*view is empty"):
        read(tmp_path, "video,label,view\na.mp4,sit,hall\na.mp4,sit,")


def test_frames_of_a_folder_are_counted_at_the_rate_of_its_row_or_else_the_dataset(tmp_path):
    (tmp_path / "a").mkdir()
    table = "video,label,start_frame,end_frame,fps\na,sit,6,18,24/2\na,sit,6,18,"
    clips = read(tmp_path, table, fps=6)
    assert [(clip.start, clip.end, clip.fps) for clip in clips] == [(0.5, 1.5, 12), (1, 3, None)]
    with pytest.raises(BadRows, match=r"row 3.*fps '0' must be above 0"):
        read(tmp_path, table + "0", fps=6)


@pytest.mark.parametrize("folder", ["clips/", "other/../clips/", "Clips\\"])
def test_the_many_files_of_one_folder_are_each_found_or_missed(tmp_path, folder):
    (tmp_path / "other").mkdir()
    files = [fakes.put(tmp_path / "clips" / f"{number}.mp4") for number in range(80)]
    (tmp_path / "clips" / "link.mp4").symlink_to("0.mp4")
    (tmp_path / "clips" / "broken.mp4").symlink_to("gone.mp4")
    rows = [f"{folder}{name}.mp4,a" for name in (*range(80), "link", "broken", "gone")]
    with pytest.raises(BadRows) as caught:
        read(tmp_path, "\n".join(["video,label", *rows]))
    assert [clip.video for clip in caught.value.clips] == [*files, tmp_path / "clips/link.mp4"]
    assert ["does not exist" in fault for fault in caught.value.faults] == [True, True]


def test_two_windows_paths_never_become_one_file(tmp_path):
    fakes.put(tmp_path / "a.mp4")
    with pytest.raises(BadRows, match=r"row 3.*would both be"):
        read(tmp_path, "video,label,view\nD:\\one\\a.mp4,a,1\nD:\\two\\a.mp4,a,2")


def test_depth_is_registered_only_when_declared(tmp_path, expected):
    table = "video,label,view,depth\nclips/b.mp4,a,1,clips/*.png\nclips/café.mp4,a,1,"
    assert [clip.depth_registered for clip in read(tmp_path, table)] == [False, False]
    clips = read(tmp_path, table, depth_registered=True)
    assert [(c.depth, c.depth_registered) for c in clips] == [
        (tmp_path / "clips/*.png", True),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"Datei,Klasse\na,b", "It begins: 'Datei, Klasse"),
        (b"video,label,view\n", "no rows"),
        (b"video,label,view,Label\na,b,c,d", "two columns named label"),
        (b"video,label,view,start_hours\na,b,c,1", "Name it 'start'"),
        (b"video,label,view,Subject code\na,b,c,1", "Name it 'subject'"),
        (b"file,action,class\na,b,c", "both 'action' and 'class' could be the label"),
        (b"video,label,start,Ende\na,b,1,0:02", "no end, and 'Ende' could be one"),
        (b"video,label,start,offset\na,b,1,2", "no end, and 'offset' could be one"),
        (b"video,label,start,\na,b,1,00:00:02:10", "no end, and column 4 could be one"),
        (b"video,label,Anfang,end\na,b,1,2", "no start, and 'Anfang' could be one"),
        (b"video,label,von,bis\na,b,1,2\na,c,3,4", "'von' and 'bis' look like segments"),
        (b"video,label,Time (s)\na,b,1\na,c,3", "each at another 'Time"),
        (b"video,label,start_ms,end_ms\ntable,b,500,1.200", "may mean 1200"),
        (b"Media file,Behavior,Behavioral category\na,b,", "BORIS.*viewaug import"),
        (CLEAN.encode("cp1252"), "data.encoding=cp1252"),
        (b"PK\x05\x06" + bytes(18), "not a sound .xlsx"),
    ],
)
def test_an_unusable_table_names_the_remedy(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_manifest(fakes.put(tmp_path / "table", content))


def test_another_encoding_can_be_named(tmp_path, expected):
    fakes.put(tmp_path / "manifest.csv", CLEAN.encode("cp1252"))
    assert read_manifest(tmp_path, encoding="cp1252") == expected


def test_oversized_tables_are_refused(tmp_path):
    with pytest.raises(UserError, match="1,000,000 rows"):
        read(tmp_path, "video,label,view\n" + "a,b,c\n" * (sheet.MAX_ROWS + 1))
    with (tmp_path / "manifest.csv").open("wb") as file:
        file.truncate(sheet.MAX_BYTES + 1)
    with pytest.raises(UserError, match="200,000,000 bytes"):
        read_manifest(tmp_path)


def test_dahlia_without_a_manifest_prints_a_template_that_works(tmp_path):
    with pytest.raises(UserError, match=r"www-mobilemii\.cea\.fr") as caught:
        read_dahlia(tmp_path / "dahlia")
    template = str(caught.value).partition("\n\n")[2]
    for row in template.splitlines()[1:]:
        fakes.put(tmp_path / row.partition(",")[0])
    fakes.put(tmp_path / "manifest.csv", template.encode())
    assert {clip.view for clip in read_dahlia(tmp_path)} == {"1", "2", "3"}
