!const TOWN "Kars"
workspace "Library of ${TOWN}" {
    !identifiers hierarchical
    model {
        archetypes {
            store = container {
                technology "SQLite"
                tag "Store"
            }
            https = -> {
                technology "HTTPS"
            }
        }
        reader = person "Reader" "Borrows \"books\"" "Visitor"
        group "Town" {
            library = softwareSystem "Library" {
                web = container "Web" "" "Rust" {
                    renew = component "Renewals"
                    properties {
                        floor 2
                    }
                }
                db = store "Stock" {
                    web.renew -> this "Writes"
                }
            }
        }
        /* The reader never
           sees the stock. */
        reader --https-> library.web.renew \
            "Renews at"
        live = deploymentEnvironment "Live" {
            deploymentNode "Cellar" "" "Linux" {
                containerInstance library.web
                deploymentNode "Disk" {
                    containerInstance library.db
                }
            }
        }
    }
    views {
        systemContext library "context" {
            include *
            autoLayout lr
        }
        container library {
            title "Parts"
            include *
            exclude "element.tag==Store"
        }
        dynamic library "renewal" {
            reader -> library.web
            library.web -> reader "Confirms"
        }
        deployment * live "cellar" {
            include *
        }
        filtered "context" exclude "Visitor" "unvisited"
        styles {
            element "Store" {
                background #ffffff
            }
        }
    }
}
