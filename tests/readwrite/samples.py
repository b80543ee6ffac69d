"""Small files as other programs and people write them, by name."""

FILES = {
    "between_layers.csv": "source,target,layer,target_layer\na,b,bus,bus\nb,c,tram,tram\n"
    "a,c,bus,tram\n",
    "column_per_layer.csv": "ego,alter,friend,task\na,b,1,0\nb,c,0,1\nc,d,1,1\na,d,0,0\n",
    "extended.edges": "1 1 2 1 1\n2 2 3 2 1\n1 1 1 2 1\n",
    "float_ids.csv": "source,target,layer\n1,2.0,work\n2,3.0,work\n3,1.0,work\n4,,work\n",
    "footer.csv": "from,to,type\nAnn,Bo,work\nBo,Cy,work\nTotal,,2\n",
    "gephi_per_layer/year1.csv": "Source,Target,Type,Weight\na,b,Undirected,3\nb,c,Undirected,1\n",
    "gephi_per_layer/year2.csv": "Source,Target,Type,Weight\na,c,Undirected,2\n",
    "gephi_typos.csv": "Source,Target,Type,Layer\nAnn,Bo,Undirected,work\n"
    "Bo,#N/A,Undirected,Work\n",
    "graphml_per_layer/home.graphml": (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<graph edgedefault="undirected"><node id="b"/><node id="c"/>'
        '<edge source="b" target="c"/></graph>\n'
        "</graphml>\n"
    ),
    "graphml_per_layer/work.graphml": (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<graph edgedefault="undirected"><node id="a"/><node id="b"/>'
        '<edge source="a" target="b"/></graph>\n'
        "</graphml>\n"
    ),
    "infomap.net": '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Intra\n1 1 2 1\n2 2 3 1\n',
    "matrix.dat": "0 1 1 0 0\n1 0 0 1 0\n1 0 0 1 1\n0 1 1 0 0\n0 0 1 0 0\n",
    "matrix_with_totals.csv": ",Ann,Bo,Cy,Total\nAnn,0,1,1,2\nBo,1,0,0,1\nCy,1,0,0,1\n"
    "Total,2,1,1,4\n",
    "mixed_matrices/advice.csv": "1,2,3,4\n0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n",
    "mixed_matrices/work.csv": "0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n",
    "multinet.txt": "#LAYERS\nadvice,DIRECTED\n#EDGES\nann,bo,advice\nbo,cy,advice\n",
    "named_weight/advice.csv": '"ego","alter","advice_tie"\n1,2,1\n2,3,1\n1,3,0\n',
    "named_weight/friend.csv": '"ego","alter","friend_tie"\n1,2,0\n2,3,0\n1,3,1\n',
    "one_way.csv": "sender,receiver,type\nAnn,Bo,boss\nBo,Ann,asks\nCy,Bo,asks\n",
    "pajek.paj": (
        '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Matrix :1 "work"\n0 1 0\n1 0 0\n0 0 0\n'
        '*Matrix :2 "home"\n0 0 0\n0 0 1\n0 1 0\n'
    ),
    "r_export.csv": '"","from","to","type"\n"1","a","b","work"\n"2","c",NA,"work"\n'
    '"3","d",NA,"work"\n',
    "repeated.mpx": (
        "#LAYERS\nw,LOOPS,UNDIRECTED\n#EDGE ATTRIBUTES\nw,weight,NUMERIC\n#EDGES\na,b,w,2\n"
        "b,a,w,2\na,c,w,2\n"
    ),
    "table.dat": "from to layer\n1 2 1\n2 3 1\n1 3 2\n",
    "text_column/binding.tsv": "g1\tg3\n",
    "text_column/pathway.tsv": "g1\tg2\trepair\ng2\tg3\tgrowth\n",
    "typed.gml": (
        'graph [\n node [ id 0 label "a" ]\n node [ id 1 label "b" ]\n'
        ' node [ id 2 label "c" ]\n edge [ source 0 target 1 type "work" ]\n'
        ' edge [ source 1 target 2 type "home" ]\n]\n'
    ),
    "typed.graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="t" for="edge" attr.name="type" attr.type="string"/>\n'
        '<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>\n'
        '<edge source="a" target="b"><data key="t">advice</data></edge>\n'
        '<edge source="b" target="c"><data key="t">friend</data></edge>\n</graph></graphml>\n'
    ),
    "ucinet.dl": (
        "DL\nN=3 NM=2\nFORMAT = FULLMATRIX\nLEVEL LABELS:\nwork\nhome\nDATA:\n0 1 0\n1 0 0\n"
        "0 0 0\n0 0 0\n0 0 1\n0 1 0\n"
    ),
    "unweighted.edges": "1 0 1\n1 1 2\n2 0 2\n",
}


def save(folder, files=None):
    for name, content in (files or FILES).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
